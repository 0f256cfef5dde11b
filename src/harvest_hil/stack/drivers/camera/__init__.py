"""Cameras, streams, video files and folders of photos, through OpenCV."""
